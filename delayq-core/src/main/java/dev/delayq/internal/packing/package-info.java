/** A packer around publishing, and an unpacker around consuming. */
@NullMarked
package dev.delayq.internal.packing;

import org.jspecify.annotations.NullMarked;
