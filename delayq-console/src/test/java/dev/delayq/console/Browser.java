package dev.delayq.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.opentest4j.TestAbortedException;

/** Headless Chromium at a phone's width. It checks each page that it comes to rest on. */
final class Browser implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final int WIDTH = 390;

  /** It warns that it has no typed DevTools API for this browser, which no test needs. */
  private static final Logger SELENIUM = Logger.getLogger("org.openqa.selenium");

  final ChromeDriver driver;

  private Browser(ChromeDriver driver) {
    this.driver = driver;
  }

  /** Both programs are named, so Selenium downloads nothing. */
  static Browser start() {
    SELENIUM.setLevel(Level.SEVERE);
    File chromium = onPath("chromium", "chromium-browser", "google-chrome");
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(chromium)
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1");
    if ("root".equals(System.getProperty("user.name"))) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
    ChromeDriverService service =
        new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build();
    ChromeDriver driver = new ChromeDriver(service, options);
    driver.manage().timeouts().pageLoadTimeout(PATIENCE);
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", WIDTH, "height", 844, "deviceScaleFactor", 1, "mobile", false));
    return new Browser(driver);
  }

  private static File onPath(String... names) {
    return Stream.of(names)
        .flatMap(
            name ->
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                    .map(directory -> new File(directory, name)))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(Browser::skipOrFail);
  }

  /** Leaves a note for the notice with which the build ends. */
  private static RuntimeException skipOrFail() {
    String tests =
        "delayq-console: the tests that need a browser (put chromium and chromedriver on the PATH)";
    if (!System.getenv().getOrDefault("CI", "").isBlank()) {
      return new IllegalStateException(tests + " cannot run, and CI is set.");
    }
    try {
      String notes = System.getProperty("delayq.skipped.directory", "");
      if (!notes.isEmpty()) {
        Files.writeString(Files.createDirectories(Path.of(notes)).resolve("browser"), tests);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return new TestAbortedException(tests + " are skipped.");
  }

  /** Returns once the page has stopped loading itself again. */
  Browser open(Object url) {
    driver.get(url.toString());
    return settle();
  }

  /** Presses the page's Refresh until the part with this selector has each text. */
  Browser refreshUntil(String selector, String... texts) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(200))
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              if (!Stream.of(texts).allMatch(text(selector)::contains)) {
                press("Refresh");
              }
              assertThat(text(selector)).contains(texts);
            });
    return this;
  }

  /** Presses the one link or button that has exactly this text. */
  Browser press(String label) {
    return pressIn("", label);
  }

  /** Like {@link #press}, in the row of a table that has some text. */
  Browser pressIn(String row, String label) {
    List<?> found =
        (List<?>)
            driver.executeScript(
                """
                const [row, label] = arguments;
                return [...document.querySelectorAll('main a, main button, footer a')].filter(e =>
                  e.textContent.trim() === label && (!row || e.closest('tr')?.textContent.includes(row)));
                """,
                row,
                label);
    assertThat(found).as("%s in %s", label, text()).hasSize(1);
    return click((WebElement) found.get(0));
  }

  Browser click(WebElement element) {
    driver.executeScript("window.left = true");
    element.click();
    until(() -> is("!window.left"));
    return settle();
  }

  Browser type(String field, String text) {
    WebElement input = driver.findElement(By.name(field));
    input.clear();
    input.sendKeys(text);
    return this;
  }

  /** For a picker, whose keys depend on the locale. */
  Browser pick(String field, String value) {
    driver.executeScript(
        "arguments[0].value = arguments[1]", driver.findElement(By.name(field)), value);
    return this;
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  int count(String selector) {
    return driver.findElements(By.cssSelector(selector)).size();
  }

  String text() {
    return text("main");
  }

  /** Of all that match, with each run of white space as one space, and also what is folded. */
  String text(String selector) {
    return String.valueOf(
        driver.executeScript(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent).join(' ')"
                + ".replace(/\\s+/g, ' ').trim()",
            selector));
  }

  String source() {
    return Optional.ofNullable(driver.getPageSource()).orElseThrow();
  }

  void forgetCookies() {
    driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
  }

  Browser settle() {
    until(
        () -> is("document.readyState === 'complete' && !document.querySelector('[http-equiv]')"));
    assertThat(count("script, [style], [onerror], main img, .injected")).as(source()).isZero();
    assertThat(is("document.documentElement.scrollWidth <= innerWidth"))
        .as("%s fits a phone", driver.getCurrentUrl())
        .isTrue();
    assertThat(driver.manage().logs().get("browser").getAll())
        .noneMatch(entry -> entry.getMessage().contains("Content Security Policy"));
    return this;
  }

  boolean is(String expression) {
    return (Boolean) driver.executeScript("return Boolean(" + expression + ")");
  }

  /** A question fails while one page gives way to the next. */
  void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(30))
        .atMost(PATIENCE)
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .until(condition);
  }

  @Override
  public void close() {
    driver.quit();
  }
}
