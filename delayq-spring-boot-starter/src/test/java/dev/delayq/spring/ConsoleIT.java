package dev.delayq.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.delayq.Admin;
import dev.delayq.Delivery;
import dev.delayq.console.Console;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.internal.testing.TestBrokers;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.ByteArrayInputStream;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.mock.web.DelegatingServletInputStream;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** The console in an application's own web server. */
@Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
class ConsoleIT {
  private static final String PATH = "delayq.console.path=/delayq";
  private static final String QUEUE = "queue?name=q";
  private static final String[] ADA = {"X-User", "ada"};

  @RegisterExtension final Apps apps = new Apps();

  static class Listening extends InMemoryApp {
    @DelayListener("q")
    void work(String text, Delivery delivery) {
      if (text.startsWith("bad")) {
        delivery.park("it is bad");
      } else {
        seen.add(text);
      }
    }
  }

  /** It asks nobody to sign in, which is the mistake that the console must survive. */
  static class Secured {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @Bean
    static SecurityFilterChain chain(HttpSecurity http) throws Exception {
      return http.httpBasic(Customizer.withDefaults()).build();
    }

    @Bean
    static UserDetailsService users() {
      return new InMemoryUserDetailsManager(
          User.withUsername("ada").password("{noop}pw").roles("ADMIN").build(),
          User.withUsername("sam").password("{noop}pw").roles("SUPPORT").build(),
          User.withUsername("cy").password("{noop}pw").roles("CUSTOMER").build());
    }

    @DelayListener("q")
    void work(String text) {
      seen.add(text);
    }
  }

  static class ByHeader extends Listening {
    @Bean
    static ConsoleAccess access() {
      return request ->
          Optional.ofNullable(request.getHeader("X-User"))
              .map(name -> new Console.Viewer(name, true, true));
    }

    /** Reads the form first, in either of the ways in which filters do. */
    @Bean
    static Filter nosy() {
      return (given, response, chain) -> {
        HttpServletRequest request = (HttpServletRequest) given;
        if (request.getHeader("X-Copy") == null) {
          request.getParameter("anything");
          chain.doFilter(request, response);
          return;
        }
        byte[] copy = request.getInputStream().readAllBytes();
        chain.doFilter(
            new HttpServletRequestWrapper(request) {
              @Override
              public ServletInputStream getInputStream() {
                return new DelegatingServletInputStream(new ByteArrayInputStream(copy));
              }
            },
            response);
      };
    }
  }

  @Test
  void rolesDecideWhoReadsAndActsBehindAProxyWithTheCsrfFilterOn(CapturedOutput log)
      throws Exception {
    LocalNode node = apps.closeAfter(TestBrokers.privateNode().management().start());
    ApplicationContext app =
        apps.startServer(
            Secured.class,
            Exporters.SECURITY,
            "spring.rabbitmq.addresses=" + node.uri(),
            "server.servlet.context-path=/shop",
            "server.forward-headers-strategy=framework",
            "logging.level.dev.delayq.console=info",
            "delayq.history=1d",
            "delayq.console.path= ops/delayq/** ",
            "delayq.console.read-roles=AUDIT, SUPPORT, ANONYMOUS",
            "delayq.console.act-roles=ROLE_ADMIN",
            "delayq.console.management-uri=" + node.managementUri());
    app.getBean(DelayTemplate.class).schedule("q", "order-1", "the body", ofHours(1));
    String message = "message?queue=q&key=order-1";
    Visitor admin = behindProxy(app, "ada");
    Visitor support = behindProxy(app, "sam");

    for (Visitor other : List.of(new Visitor(app, "/shop/ops/delayq/"), behindProxy(app, "cy"))) {
      HttpResponse<String> refusal = other.get(message);
      assertThat(refusal.statusCode()).isEqualTo(403);
      assertThat(refusal.body()).contains("Sign in", "read-roles").doesNotContain("order-1");
    }
    assertThat(admin.get("../delayq").headers().firstValue("Location")).contains("./delayq/");
    assertThat(admin.get("style.css").headers().firstValue("Content-Type").orElseThrow())
        .startsWith("text/css");
    assertThat(admin.sees("./", "Examined")).doesNotContain("management API");
    assertThat(support.sees(message, "the body")).doesNotContain("<form");
    assertThat(support.get("cancel?queue=q&key=order-1").statusCode()).isEqualTo(403);

    Map<String, String> form = admin.form(message, "run-now");
    Map<String, String> noToken = new HashMap<>(form);
    assertThat(noToken.remove("_csrf")).isNotEmpty();
    assertThat(admin.post("run-now", noToken).statusCode()).isIn(401, 403);
    assertThat(admin.post("run-now", admin.form(message, "run-now")).statusCode()).isEqualTo(303);

    Apps.eventually(() -> assertThat(app.getBean(Secured.class).seen).containsExactly("the body"));
    Apps.eventually(() -> assertThat(log.getAll()).containsPattern("ada.*order-1"));
  }

  @Test
  void aBeanDecidesWithoutSpringSecurityAndAFormThatAFilterHasReadArrivesWhole() throws Exception {
    InMemoryApp app =
        InMemoryApp.of(
            apps.startServer(
                ByHeader.class,
                PATH,
                "server.servlet.encoding.charset=ISO-8859-1",
                "spring.servlet.encoding.charset=ISO-8859-1"));
    Admin admin = app.context.getBean(DelayTemplate.class).queue("q").admin();
    Visitor ada = new Visitor(app.context, "/delayq/", ADA);
    Visitor copied = new Visitor(app.context, "/delayq/", "X-User", "ada", "X-Copy", "yes");

    assertThat(new Visitor(app.context, "/delayq/").get("./").statusCode()).isEqualTo(403);
    assertThat(new Visitor(app.context, "/delayq/", "X-User", "").get("./").statusCode())
        .isEqualTo(403);

    app.schedule("q", "bad").seenWhenDue();
    String edit = "edit?queue=q&id=" + admin.parked().peek(1).get(0).id();
    assertThat(ada.post("look", ada.form(edit, "look")).statusCode()).isEqualTo(303);
    Map<String, String> form = ada.form(edit, "edit");
    form.put("body", "Grüße & 你好 + 100%");
    assertThat(ada.post("edit", form).statusCode()).isEqualTo(303);
    Apps.eventually(
        () -> {
          app.broker().advance(Duration.ofSeconds(1));
          assertThat(app.seen).containsExactly("Grüße & 你好 + 100%");
        });

    assertThat(copied.post("pause", copied.form(QUEUE, "pause")).statusCode()).isEqualTo(303);
    Apps.eventually(() -> assertThat(admin.isPaused()).isTrue());
  }

  @Test
  void readOnlyAndHiddenBodiesHoldForSomebodyWhoMayAct() throws Exception {
    ApplicationContext app =
        apps.startServer(
            ByHeader.class,
            PATH,
            "delayq.history=1d",
            "delayq.console.read-only=true",
            "delayq.console.hide-bodies=true");
    app.getBean(DelayTemplate.class).schedule("q", "order-1", "a secret", ofHours(1));
    Visitor ada = new Visitor(app, "/delayq/", ADA);

    assertThat(ada.sees("message?queue=q&key=order-1", "hides bodies")).doesNotContain("a secret");
    assertThat(ada.post("pause", Map.of("target", "queue=q")).body()).contains("read-only");
  }

  @Test
  void itServesNobodyUntilTheApplicationSaysWho(CapturedOutput log) throws Exception {
    ApplicationContext app = apps.startServer(Listening.class, PATH);

    HttpResponse<String> refusal = new Visitor(app, "/delayq/").get("./");

    assertThat(refusal.statusCode()).isEqualTo(403);
    assertThat(List.of(refusal.body(), log.getAll()))
        .allSatisfy(text -> assertThat(text).contains("console.read-roles", "ConsoleAccess"));
  }

  @ParameterizedTest
  @CsvSource({
    "path=/, delayq.console.path is \"/\"",
    "read-roles=ADMIN, either the roles or the bean"
  })
  void aSettingThatCannotWorkFailsTheStart(String setting, String error) {
    assertThatThrownBy(() -> apps.startServer(ByHeader.class, PATH, "delayq.console." + setting))
        .hasStackTraceContaining(error);
  }

  @ParameterizedTest
  @CsvSource({
    "dev.delayq.console, add the dependency dev.delayq:delayq-console",
    "jakarta.servlet, add spring-boot-starter-webmvc"
  })
  void whatIsMissingIsNamed(String hidden, String error) {
    DefaultResourceLoader without = new DefaultResourceLoader(new FilteredClassLoader(hidden));

    assertThatThrownBy(() -> apps.describe(Listening.class, PATH).resourceLoader(without).run())
        .hasStackTraceContaining(error);
  }

  @Test
  void anApplicationThatTurnsItsServerOffStillStarts(CapturedOutput log) {
    ApplicationContext app = apps.start(Listening.class, PATH);

    assertThat(app.getBeansOfType(Console.class)).isEmpty();
    assertThat(log.getAll()).contains("console is not served");
  }

  private static Visitor behindProxy(ApplicationContext app, String user) {
    String login = Base64.getEncoder().encodeToString((user + ":pw").getBytes(UTF_8));
    return new Visitor(
        app,
        "/shop/ops/delayq/",
        "Authorization",
        "Basic " + login,
        "X-Forwarded-Host",
        "shop.example",
        "X-Forwarded-Prefix",
        "/outer/shop");
  }
}
