package dev.delayq.spring.internal.config;

import dev.delayq.spring.DelayQueueCustomizer;
import dev.delayq.spring.DelayTemplate;
import dev.delayq.spring.internal.listener.Consumers;
import dev.delayq.spring.internal.listener.ListeningBeans;
import dev.delayq.spring.internal.observe.JobNames;
import dev.delayq.spring.internal.observe.Observations;
import dev.delayq.spring.internal.payload.Payloads;
import dev.delayq.spring.internal.queue.Application;
import dev.delayq.spring.internal.queue.DelayQueues;
import dev.delayq.spring.internal.queue.DelayqProperties;
import dev.delayq.spring.internal.queue.PropertyBinding;
import dev.delayq.spring.internal.queue.QueueFactory;
import dev.delayq.spring.internal.queue.RabbitQueueFactory;
import dev.delayq.spring.internal.template.Calls;
import dev.delayq.spring.internal.template.DefaultDelayTemplate;
import dev.delayq.spring.internal.template.DirectCalls;
import dev.delayq.spring.internal.transaction.Transactions;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;

/** Its conditions name none of Boot's beans, so it need not come after any of Boot's classes. */
@AutoConfiguration
@EnableConfigurationProperties(DelayqProperties.class)
@Import({
  OutboxConfiguration.class,
  PluginConfiguration.class,
  ActuatorConfiguration.class,
  ConsoleConfiguration.class,
  TracingConfiguration.class
})
public class DelayqAutoConfiguration {

  @Bean
  @ConditionalOnMissingBean
  QueueFactory delayqQueueFactory(ObjectProvider<ConnectionFactory> connectionFactory) {
    return new RabbitQueueFactory(connectionFactory.getIfUnique());
  }

  @Bean
  static PropertyBinding delayqPropertyBinding(Environment environment) {
    return new PropertyBinding(environment);
  }

  @Bean
  DelayQueues delayQueues(
      DelayqProperties properties,
      Environment environment,
      PropertyBinding binding,
      QueueFactory factory,
      List<DelayQueueCustomizer> customizers) {
    Application application = new Application(environment, properties.clientName());
    return new DelayQueues(properties, application, binding, factory, customizers);
  }

  @Bean
  Payloads delayqPayloads(BeanFactory beans) {
    return Payloads.of(beans);
  }

  @Bean
  JobNames delayqJobNames() {
    return new JobNames();
  }

  /** First, so that the application's own wrappers run inside the observation. */
  @Bean
  @Order(Integer.MIN_VALUE)
  Observations delayqObservations(
      ObjectProvider<ObservationRegistry> registry, JobNames jobs, DelayqProperties properties) {
    return new Observations(
        registry.getIfUnique(() -> ObservationRegistry.NOOP), jobs, properties.continueTraces());
  }

  @Bean
  static Transactions delayqTransactions() {
    return new Transactions();
  }

  @Bean
  @ConditionalOnMissingBean
  DelayTemplate delayTemplate(
      DelayQueues queues,
      Transactions transactions,
      ObjectProvider<Calls> outbox,
      Payloads payloads,
      Observations observations) {
    Calls calls = outbox.getIfAvailable(() -> new DirectCalls(queues, transactions));
    return new DefaultDelayTemplate(queues, calls, payloads, observations, null);
  }

  @Bean
  static ListeningBeans delayqListeningBeans(ConfigurableListableBeanFactory beans) {
    return new ListeningBeans(beans);
  }

  @Bean
  Consumers delayqConsumers(
      ListeningBeans beans,
      Environment environment,
      DelayqProperties properties,
      DelayQueues queues,
      Payloads payloads,
      JobNames jobs) {
    return new Consumers(beans, environment, properties, queues, payloads, jobs);
  }
}
