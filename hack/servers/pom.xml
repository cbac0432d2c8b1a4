<?xml version="1.0" encoding="UTF-8"?>
<!-- The Java servers that tests run on. Each profile copies one's jars to bin/. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.tranche</groupId>
  <artifactId>servers</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration><includeScope>runtime</includeScope></configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>neo4j</id>
      <dependencies>
        <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>5.26.0</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>activemq</id>
      <dependencies>
        <dependency><groupId>org.apache.activemq</groupId><artifactId>activemq-amqp</artifactId><version>6.1.7</version></dependency>
        <dependency><groupId>org.apache.activemq</groupId><artifactId>activemq-kahadb-store</artifactId><version>6.1.7</version></dependency>
        <dependency><groupId>org.apache.activemq</groupId><artifactId>activemq-jaas</artifactId><version>6.1.7</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>geode</id>
      <dependencies>
        <dependency><groupId>org.apache.geode</groupId><artifactId>geode-core</artifactId><version>1.14.4</version></dependency>
        <dependency><groupId>org.apache.geode</groupId><artifactId>geode-http-service</artifactId><version>1.14.4</version></dependency>
        <dependency><groupId>org.apache.geode</groupId><artifactId>geode-web-api</artifactId><version>1.14.4</version><type>war</type></dependency>
        <dependency><groupId>io.swagger</groupId><artifactId>swagger-annotations</artifactId><version>1.6.2</version></dependency>
      </dependencies>
    </profile>
    <profile>
      <id>kafka</id>
      <dependencies>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>4.4.0</version></dependency>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>4.4.0</version></dependency>
        <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
