<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>garage</groupId>
    <artifactId>garage</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>garage-auth</artifactId>
  <description>Namespaces, keys, scopes and login</description>

  <dependencies>
    <dependency>
      <groupId>garage</groupId>
      <artifactId>garage-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
