<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>posthorn</groupId>
  <artifactId>bench</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>The libraries of the JMS driver and of the Java peers, a profile for each.</description>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.20</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>driver</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.activemq</groupId>
          <artifactId>activemq-client</artifactId>
          <version>6.3.3</version>
        </dependency>
        <dependency>
          <groupId>org.hdrhistogram</groupId>
          <artifactId>HdrHistogram</artifactId>
          <version>2.2.2</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>activemq6</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.activemq</groupId>
          <artifactId>activemq-kahadb-store</artifactId>
          <version>6.3.3</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>artemis</id>
      <dependencyManagement>
        <dependencies>
          <dependency>
            <groupId>org.apache.artemis</groupId>
            <artifactId>artemis-bom</artifactId>
            <version>2.57.0</version>
            <type>pom</type>
            <scope>import</scope>
          </dependency>
        </dependencies>
      </dependencyManagement>
      <dependencies>
        <dependency>
          <groupId>org.apache.artemis</groupId>
          <artifactId>artemis-server</artifactId>
        </dependency>
        <!-- This module could not be resolved at the server's version. -->
        <dependency>
          <groupId>org.apache.artemis</groupId>
          <artifactId>artemis-openwire-protocol</artifactId>
          <version>2.55.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
