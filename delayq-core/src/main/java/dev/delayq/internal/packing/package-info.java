/** A packer around publishing, a repacker between the steps, and an unpacker around consuming. */
@NullMarked
package dev.delayq.internal.packing;

import org.jspecify.annotations.NullMarked;
