package dev.delayq.spring;

import dev.delayq.console.Console;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Optional;

/**
 * A bean that says who may use the web console, where {@code delayq.console.read-roles} and {@code
 * delayq.console.act-roles} cannot. It is asked on the request's thread, after all filters.
 */
@FunctionalInterface
public interface ConsoleAccess {
  /** Returns who is asking and what they may do, or empty for somebody who has not signed in. */
  Optional<Console.Viewer> viewerOf(HttpServletRequest request);
}
