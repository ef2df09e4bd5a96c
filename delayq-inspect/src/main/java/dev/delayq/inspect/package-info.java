/**
 * What the command line and the console both show. Start at {@link dev.delayq.inspect.Fleet}.
 * Nothing in this module is for users, and any release may change it.
 */
@NullMarked
package dev.delayq.inspect;

import org.jspecify.annotations.NullMarked;
