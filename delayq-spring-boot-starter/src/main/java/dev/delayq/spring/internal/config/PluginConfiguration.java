package dev.delayq.spring.internal.config;

import dev.delayq.spring.internal.plugin.PluginBridge;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The bridge for code that was written for the delayed-message plugin. */
@Configuration(proxyBeanMethods = false)
class PluginConfiguration {

  @Bean
  static PluginBridge delayqPluginBridge(ConfigurableListableBeanFactory beans) {
    return new PluginBridge(beans);
  }
}
