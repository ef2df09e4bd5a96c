package dev.delayq.spring.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.Message;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * JSON, with strings and bytes as they are. Any content type may hold JSON, because a plain Java
 * producer sends it as text.
 */
record JsonFormat(Json json) implements Format {
  private static final char UNDECODABLE = 0xFFFD;

  @Override
  public Message write(Object payload, Type type) throws IOException {
    if (payload instanceof String text) {
      return Message.of(text);
    } else if (payload instanceof byte[] bytes) {
      return Message.of(bytes);
    }
    return Message.of(json.write(payload, type)).withContentType("application/json");
  }

  @Override
  public @Nullable Object read(Body body, Type type) throws IOException {
    if (type.equals(byte[].class)) {
      return body.bytes().get();
    }
    String text = body.text().get();
    Assert.isTrue(
        text.indexOf(UNDECODABLE) < 0 || Arrays.equals(text.getBytes(UTF_8), body.bytes().get()),
        "it is not text in its charset");
    // Such as a UUID, or a Kotlin value class, which a listener takes as the string inside it.
    boolean isQuoted = body.saysJson() && text.startsWith("\"");
    return type.equals(String.class) && !isQuoted ? text : json.read(text, type);
  }
}
