package dev.delayq.console.internal.page;

import gg.jte.html.HtmlInterceptor;
import gg.jte.html.HtmlTemplateOutput;
import gg.jte.html.OwaspHtmlTemplateOutput;
import gg.jte.output.StringOutput;
import java.util.function.BiConsumer;

/** Runs a template. Calling its generated class has the compiler check what it is given. */
public final class Html {
  private Html() {}

  @SuppressWarnings(
      "NullAway") // Only tags that the build names are intercepted, and it names none.
  public static String of(BiConsumer<HtmlTemplateOutput, HtmlInterceptor> template) {
    StringOutput page = new StringOutput();
    template.accept(new OwaspHtmlTemplateOutput(page), null);
    return page.toString();
  }
}
