<?xml version="1.0" encoding="UTF-8"?>
<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/" xmlns="urn:example:desk">
  <soap:Body>
    <PlaceOrders>
      <order><id>B1</id><market>Euronext</market><symbol>AIR</symbol><quantity>5</quantity></order>
      <order><id>B2</id><market>LSE</market><symbol>BP</symbol><quantity>50</quantity></order>
    </PlaceOrders>
  </soap:Body>
</soap:Envelope>
