package dev.delayq.spring.internal.config;

import dev.delayq.spring.internal.plugin.ListenerRestorer;
import dev.delayq.spring.internal.plugin.PluginExchanges;
import dev.delayq.spring.internal.plugin.TemplateReplacer;
import dev.delayq.spring.internal.queue.DelayqProperties;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The bridge for code that was written for the delayed-message plugin. */
@Configuration(proxyBeanMethods = false)
class PluginConfiguration {

  @Bean
  PluginExchanges delayqPluginExchanges(DelayqProperties properties) {
    return new PluginExchanges(properties);
  }

  @Bean
  static TemplateReplacer delayqTemplateReplacer(BeanFactory beans) {
    return new TemplateReplacer(beans);
  }

  @Bean
  ListenerRestorer delayqListenerRestorer(ListableBeanFactory beans, PluginExchanges exchanges) {
    return new ListenerRestorer(beans, exchanges);
  }
}
