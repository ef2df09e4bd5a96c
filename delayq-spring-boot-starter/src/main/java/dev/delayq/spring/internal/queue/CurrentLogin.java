package dev.delayq.spring.internal.queue;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.CredentialsProvider;
import java.time.Duration;

/** Follows a factory's login. Its setters replace the provider, which a copy would not notice. */
record CurrentLogin(ConnectionFactory factory) implements CredentialsProvider {
  @Override
  public String getUsername() {
    return current().getUsername();
  }

  @Override
  public String getPassword() {
    return current().getPassword();
  }

  @Override
  public Duration getTimeBeforeExpiration() {
    return current().getTimeBeforeExpiration();
  }

  @Override
  public void refresh() {
    current().refresh();
  }

  private CredentialsProvider current() {
    return factory.params(null).getCredentialsProvider();
  }
}
