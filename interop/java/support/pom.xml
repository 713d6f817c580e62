<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>posthorn</groupId>
    <artifactId>interop</artifactId>
    <version>1</version>
  </parent>
  <artifactId>support</artifactId>
  <description>What the tests of every client need: a broker to kill, and a connection to cut.</description>
</project>
