<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>garage</groupId>
    <artifactId>garage</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>garage-templates</artifactId>
  <description>Template documents, catalogs and provisioning</description>

  <dependencies>
    <dependency>
      <groupId>garage</groupId>
      <artifactId>garage-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jgit</groupId>
      <artifactId>org.eclipse.jgit</artifactId>
      <version>8.0.0.202612020050-r</version>
    </dependency>
    <!-- The latest release of this artifact that can be resolved. SshTest runs it against the newer core library. -->
    <dependency>
      <groupId>org.eclipse.jgit</groupId>
      <artifactId>org.eclipse.jgit.ssh.apache</artifactId>
      <version>7.8.1.202611041320-r</version>
    </dependency>
  </dependencies>
</project>
