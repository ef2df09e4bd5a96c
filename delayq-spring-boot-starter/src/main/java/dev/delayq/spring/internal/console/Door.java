package dev.delayq.spring.internal.console;

import dev.delayq.console.Console.Viewer;
import dev.delayq.spring.ConsoleAccess;
import dev.delayq.spring.internal.queue.DelayqProperties.ConsoleSettings;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;

/**
 * Who is let into the console, and what the others are told.
 *
 * @param advice for those who are not let in
 */
public record Door(ConsoleAccess access, String advice) {
  private static final Logger LOG = LoggerFactory.getLogger(Door.class);

  private static final String CLOSED =
      "The delayq console serves nobody until the application says who may use it. Set"
          + " delayq.console.read-roles or delayq.console.act-roles to roles of its users, or"
          + " define a bean of the type dev.delayq.spring.ConsoleAccess.";

  private static final String SIGN_IN = "Sign in to the application as a user ";

  public static Door of(ConsoleSettings settings, @Nullable ConsoleAccess bean) {
    boolean hasRoles = !settings.readRoles().isEmpty() || !settings.actRoles().isEmpty();
    if (bean != null) {
      Assert.state(
          !hasRoles,
          "delayq.console has read-roles or act-roles, and there is a ConsoleAccess bean; keep"
              + " either the roles or the bean");
      return new Door(bean, SIGN_IN + "whom its ConsoleAccess bean lets read.");
    } else if (hasRoles) {
      return new Door(
          request -> byRoles(request, settings),
          SIGN_IN + "who has one of delayq.console.read-roles or delayq.console.act-roles.");
    }
    LOG.warn(CLOSED);
    return new Door(request -> Optional.empty(), CLOSED);
  }

  /** An empty header or attribute is no name, so whoever has one is anonymous. */
  Optional<Viewer> admit(HttpServletRequest request) {
    return access.viewerOf(request).filter(viewer -> viewer.mayRead() && !viewer.name().isBlank());
  }

  /** Spring Security gives an anonymous user a role, and no principal. */
  private static Optional<Viewer> byRoles(HttpServletRequest request, ConsoleSettings settings) {
    boolean mayAct = hasAny(request, settings.actRoles());
    boolean mayRead = mayAct || hasAny(request, settings.readRoles());
    return Optional.ofNullable(request.getUserPrincipal())
        .map(user -> new Viewer(user.getName(), mayRead, mayAct));
  }

  private static boolean hasAny(HttpServletRequest request, List<String> roles) {
    return roles.stream().anyMatch(request::isUserInRole);
  }
}
