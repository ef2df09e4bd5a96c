package dev.delayq.spring;

import dev.delayq.Delivery;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has a bean's method run at each occurrence of a cron expression, on one of the application's
 * instances and at least once. A run that throws is retried, and runs do not overlap. Occurrences
 * that were missed run once in all.
 *
 * <p>The method returns {@code void} and is not asynchronous. It may take a {@link Delivery}, whose
 * {@code dueAt()} is the occurrence. Each attribute may hold <code>${...}</code> placeholders.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface Recurring {
  /** Spring's six fields, such as {@code "0 0 2 * * MON-FRI"}, or {@code "-"} for no job. */
  String cron();

  /** The time zone of the expression. The default is not the JVM's, as instances must agree. */
  String zone() default "UTC";

  /**
   * What the instances know the job by: 1 to 64 ASCII letters, digits, {@code _} or {@code -}. The
   * default is the simple name of the bean's class, a hyphen and the name of the method.
   */
  String name() default "";

  /**
   * The delay queue of the job. The default is {@code spring.application.name} and {@code .jobs}.
   */
  String queue() default "";
}
