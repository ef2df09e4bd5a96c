package dev.delayq;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that has been logged in this JVM, stack traces included. */
public final class Logs extends AppenderBase<ILoggingEvent> {
  private static final Collection<String> LINES = new ConcurrentLinkedQueue<>();

  static {
    Logs appender = new Logs();
    appender.start();
    ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME))
        .addAppender(appender);
  }

  public static List<String> mentioning(String text) {
    return LINES.stream().filter(line -> line.contains(text)).toList();
  }

  /** Runs an action, on the thread that logs, for each line that mentions the text. */
  static AutoCloseable watch(String text, Consumer<ILoggingEvent> action) {
    var root = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    var appender =
        new UnsynchronizedAppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (event.getFormattedMessage().contains(text)) {
              action.accept(event);
            }
          }
        };
    appender.start();
    root.addAppender(appender);
    return () -> root.detachAppender(appender);
  }

  public static void record() {
    // Loading the class has attached the appender.
  }

  @Override
  protected void append(ILoggingEvent event) {
    LINES.add(
        event.getLevel()
            + " "
            + event.getFormattedMessage()
            + ThrowableProxyUtil.asString(event.getThrowableProxy()));
  }
}
