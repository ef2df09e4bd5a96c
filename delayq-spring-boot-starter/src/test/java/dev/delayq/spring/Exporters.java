package dev.delayq.spring;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * Keeps Boot from starting OpenTelemetry, Prometheus and Security, except in the tests that ask.
 */
public final class Exporters implements AutoConfigurationImportFilter, EnvironmentAware {
  static final String ON = "exporters=true";

  static final String SECURITY = "security=true";

  private boolean on;
  private boolean security;

  @Override
  public void setEnvironment(Environment environment) {
    on = environment.getProperty("exporters", Boolean.class, false);
    security = environment.getProperty("security", Boolean.class, false);
  }

  @Override
  public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
    boolean[] wanted = new boolean[classes.length];
    for (int i = 0; i < classes.length; i++) {
      String name = String.valueOf(classes[i]);
      wanted[i] =
          (on || !name.matches("(?i).*(opentelemetry|prometheus).*"))
              && (security || !name.contains(".security."));
    }
    return wanted;
  }
}
