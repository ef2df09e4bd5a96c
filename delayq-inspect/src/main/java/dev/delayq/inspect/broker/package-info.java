/**
 * What a delay queue should have on the broker, and the requests that core's API does not offer.
 */
@NullMarked
package dev.delayq.inspect.broker;

import org.jspecify.annotations.NullMarked;
