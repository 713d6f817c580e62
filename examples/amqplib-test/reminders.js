// A program written for RabbitMQ, which knows nothing of Posthorn. An hour after a sign-up, it asks for a reminder.
import amqp from "amqplib";

export async function startReminders(url) {
  const connection = await amqp.connect(url);
  const channel = await connection.createConfirmChannel();

  // RabbitMQ's usual timer: messages expire from a queue that nobody reads, into one that somebody does.
  await channel.assertQueue("waiting", { messageTtl: 3_600_000, deadLetterExchange: "", deadLetterRoutingKey: "due" });
  await channel.assertQueue("due");
  await channel.assertQueue("mail");

  async function send(queue, body) {
    channel.sendToQueue(queue, Buffer.from(JSON.stringify(body)), {
      contentType: "application/json",
      persistent: true,
    });
    await channel.waitForConfirms();
  }

  await channel.consume("due", async (message) => {
    const { address } = JSON.parse(message.content);
    await send("mail", { to: address, subject: "Finish setting up your account" });
    channel.ack(message);
  });

  return { signUp: (address) => send("waiting", { address }), stop: () => connection.close() };
}
