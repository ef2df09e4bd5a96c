package dev.delayq.cli.option;

import dev.delayq.cli.terminal.PasswordMask;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Refuses a URI given as a name. Core would quote it in a form that PasswordMask can miss. */
public final class NameConverter implements ITypeConverter<String> {
  @Override
  public String convert(String value) {
    if (PasswordMask.mayHoldPassword(value)) {
      throw new TypeConversionException("that looks like an address, which goes in --uri");
    }
    return value;
  }
}
