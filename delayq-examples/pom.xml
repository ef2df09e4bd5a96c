<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.delayq</groupId>
    <artifactId>delayq-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
  </parent>

  <artifactId>delayq-examples</artifactId>
  <name>delayq-examples</name>
  <description>One runnable program for each use of delayq.</description>

  <properties>
    <example>OrderTimeout</example>
    <delayq.broker.version/>
    <!-- To be read and run, not published. -->
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-devbroker</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>
    <dependency>
      <groupId>com.cronutils</groupId>
      <artifactId>cron-utils</artifactId>
      <version>9.2.1</version>
    </dependency>
    <dependency>
      <!-- The examples fail and park messages on purpose, and say so themselves. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>${slf4j.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-testkit</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- Runs the class that the property "example" names, in a JVM of its own. -->
      <id>demo</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>${java.home}/bin/java</executable>
                  <arguments>
                    <argument>-Ddelayq.broker.version=${delayq.broker.version}</argument>
                    <argument>-classpath</argument>
                    <classpath/>
                    <argument>dev.delayq.examples.${example}</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- That example is in delayq-console-demo. -->
      <id>console-demo</id>
      <activation>
        <property>
          <name>example</name>
          <value>Console</value>
        </property>
      </activation>
      <properties>
        <exec.skip>true</exec.skip>
      </properties>
    </profile>
  </profiles>
</project>
