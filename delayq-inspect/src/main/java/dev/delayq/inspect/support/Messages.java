package dev.delayq.inspect.support;

import dev.delayq.Message;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** What editing a message needs, and an application does not. */
public final class Messages {
  private Messages() {}

  public static Message withoutHeader(Message message, String name) {
    Map<String, Object> headers = new LinkedHashMap<>(message.headers());
    headers.remove(name);
    Message changed =
        Message.from(message.properties().builder().headers(headers).build(), message.body())
            .withRoutingKey(message.routingKey());
    return message.key().map(changed::withKey).orElse(changed);
  }

  /** Returns an encoding such as gzip. Spring AMQP names a charset in the same property. */
  public static Optional<String> compression(Message message) {
    return Optional.ofNullable(message.properties().getContentEncoding())
        .filter(
            encoding ->
                encoding.matches("(?i)(x-)?(gzip|zip|deflate|compress|br|zstd|lz4|snappy)\\b.*"));
  }
}
