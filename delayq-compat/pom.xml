<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.delayq</groupId>
    <artifactId>delayq-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
  </parent>

  <artifactId>delayq-compat</artifactId>
  <name>delayq-compat</name>
  <description>Checks this build against every release. See docs/compatibility.md.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <excluded.tags>slow</excluded.tags>
  </properties>

  <!-- Releases are compiled and run with this class path's libraries. If delayq stops using a
       library that a release needs, add that library here. -->
  <dependencies>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-devbroker</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.delayq</groupId>
      <artifactId>delayq-jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
      <version>${hikari.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>${h2.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <version>${postgresql.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <version>${mariadb.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.27.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <!-- The checks are integration tests because they need the other modules' jars. -->
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <delayq.version>${project.version}</delayq.version>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <!-- This is the last module, so it says what the whole build skipped. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>skipped-tests</id>
            <phase>verify</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>dev.delayq.devbroker.internal.testing.SkippedTests</mainClass>
              <classpathScope>test</classpathScope>
              <arguments>
                <argument>${skipped.directory}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Adds the tests that cause faults, start clusters or take long. -->
      <id>slow</id>
      <properties>
        <excluded.tags>none</excluded.tags>
      </properties>
    </profile>
  </profiles>
</project>
