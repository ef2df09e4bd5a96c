package dev.delayq.console.internal.view;

import dev.delayq.console.internal.text.Query;
import java.util.List;
import java.util.Map;

/**
 * What a person confirms.
 *
 * @param facts what it is about, by label
 * @param action the page to post the target to
 * @param back the link for those who think better of it
 */
public record Question(
    String section,
    String title,
    String consequence,
    List<Map.Entry<String, String>> facts,
    String button,
    boolean destroys,
    String action,
    Query target,
    String back) {}
