<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>leadhive</groupId>
  <artifactId>cluster-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>A Jinja template: the jars of one server of the cluster tests.</description>

  <dependencies>
{% for group, artifact, version in artifacts %}
    <dependency>
      <groupId>{{ group }}</groupId><artifactId>{{ artifact }}</artifactId><version>{{ version }}</version>
      <exclusions>
        <exclusion><groupId>org.pac4j</groupId><artifactId>pac4j-saml-opensamlv3</artifactId></exclusion>
        <exclusion><groupId>org.apache.hive</groupId><artifactId>hive-llap-server</artifactId></exclusion>
      </exclusions>
    </dependency>
{% endfor %}
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <includeScope>runtime</includeScope>
          <excludeArtifactIds>{{ left_out | join(',') }}</excludeArtifactIds>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
