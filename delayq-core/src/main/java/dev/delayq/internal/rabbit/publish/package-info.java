/** Publishing with confirms. */
@NullMarked
package dev.delayq.internal.rabbit.publish;

import org.jspecify.annotations.NullMarked;
