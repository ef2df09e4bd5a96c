<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.delayq</groupId>
    <artifactId>delayq-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
  </parent>

  <!-- Apart from the other examples, so that running one of those need not build the console. -->
  <artifactId>delayq-console-demo</artifactId>
  <name>delayq-console-demo</name>
  <description>A small shop with made-up traffic, and the web console on its queues.</description>

  <properties>
    <excluded.tags>slow</excluded.tags>
    <delayq.broker.version/>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-console</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-examples</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- Runs it in a JVM of its own. -->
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
                    <argument>dev.delayq.demo.ConsoleDemo</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Adds a short run of the demo. -->
      <id>slow</id>
      <properties>
        <excluded.tags>none</excluded.tags>
      </properties>
    </profile>
  </profiles>
</project>
