package dev.delayq.spring.internal.config;

import dev.delayq.console.Console;
import dev.delayq.inspect.Fleet;
import dev.delayq.spring.ConsoleAccess;
import dev.delayq.spring.internal.console.ConsoleServlet;
import dev.delayq.spring.internal.console.Door;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.queue.DelayqProperties;
import dev.delayq.spring.internal.queue.DelayqProperties.ConsoleSettings;
import dev.delayq.spring.internal.queue.QueueFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The web console, where {@code delayq.console.path} asks for it. */
@Configuration(proxyBeanMethods = false)
@Conditional(ConsoleConfiguration.HasPath.class)
class ConsoleConfiguration {
  private static final Logger LOG = LoggerFactory.getLogger(ConsoleConfiguration.class);
  private static final String CONSOLE = "dev.delayq.console.Console";

  /** An application that has a servlet stack and turns it off, as a test may, still starts. */
  @Bean
  static BeanFactoryPostProcessor delayqConsoleCheck() {
    return beans -> {
      ClassLoader loader = beans.getBeanClassLoader();
      Assert.state(
          ClassUtils.isPresent(CONSOLE, loader),
          "delayq.console.path is set; add the dependency dev.delayq:delayq-console");
      Assert.state(
          ClassUtils.isPresent("jakarta.servlet.Servlet", loader)
              && ClassUtils.isPresent("org.springframework.web.context.ContextLoader", loader),
          "delayq.console.path is set, and the console needs a servlet application; add"
              + " spring-boot-starter-webmvc (Boot 4) or spring-boot-starter-web (Boot 3.5), or"
              + " serve it with the command line's \"delayq console\"");
      if (!beans.containsBeanDefinition("delayqConsoleServlet")) {
        LOG.warn("The delayq console is not served, as this does not run as a servlet application");
      }
    };
  }

  /** An empty value turns the console off, so that a profile or a variable can. */
  static final class HasPath implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return StringUtils.hasText(context.getEnvironment().getProperty("delayq.console.path"));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = CONSOLE)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  static class Mounted {
    @Bean
    Fleet delayqFleet(DelayqProperties properties, DelayQueues queues, QueueFactory factory) {
      String uri = properties.console().managementUri();
      if (uri == null || uri.isBlank()) {
        return Fleet.ofApplication(queues::all);
      }
      try {
        return factory
            .broker()
            .map(broker -> Fleet.ofApplication(queues::all, broker, uri))
            .orElseGet(() -> Fleet.ofApplication(queues::all));
      } catch (IllegalArgumentException bad) {
        throw new IllegalStateException("delayq.console.management-uri: " + bad.getMessage(), bad);
      }
    }

    @Bean
    Console delayqConsole(DelayqProperties properties, Fleet delayqFleet) {
      Console.Builder console = Console.of(delayqFleet);
      if (properties.console().readOnly()) {
        console.readOnly();
      }
      if (properties.console().hideBodies()) {
        console.hideBodies();
      }
      return console.build();
    }

    @Bean
    ServletRegistrationBean<ConsoleServlet> delayqConsoleServlet(
        DelayqProperties properties, Console delayqConsole, ObjectProvider<ConsoleAccess> access) {
      ConsoleSettings settings = properties.console();
      String path = settings.mountedAt();
      LOG.info("Serving the delayq console at {}/", path);
      Door door = Door.of(settings, access.getIfAvailable());
      return new ServletRegistrationBean<>(new ConsoleServlet(delayqConsole, door), path + "/*");
    }
  }
}
