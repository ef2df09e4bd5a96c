/** What the user and their scripts see: text, JSON, progress, error messages and exit codes. */
@NullMarked
package dev.delayq.cli.terminal;

import org.jspecify.annotations.NullMarked;
