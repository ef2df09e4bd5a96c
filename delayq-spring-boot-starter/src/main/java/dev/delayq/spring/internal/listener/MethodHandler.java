package dev.delayq.spring.internal.listener;

import dev.delayq.Delivery;
import dev.delayq.Message;
import dev.delayq.spring.internal.payload.Payloads;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Calls a method with the payloads of deliveries, and parks a body that does not fit.
 *
 * @param types what each parameter takes from one delivery
 */
record MethodHandler(Object bean, Method method, List<Type> types, Payloads payloads) {

  void handleOne(Delivery delivery) throws Exception {
    Optional<List<Object>> arguments = argumentsOrPark(delivery);
    if (arguments.isPresent()) {
      invoke(arguments.get().toArray());
    }
  }

  void handleBatch(List<Delivery> batch) throws Exception {
    List<List<Object>> rows = batch.stream().flatMap(one -> argumentsOrPark(one).stream()).toList();
    if (!rows.isEmpty()) {
      invoke(
          IntStream.range(0, types.size())
              .mapToObj(column -> rows.stream().map(row -> row.get(column)).toList())
              .toArray());
    }
  }

  private Optional<List<Object>> argumentsOrPark(Delivery delivery) {
    List<Object> arguments = new ArrayList<>();
    for (Type type : types) {
      try {
        arguments.add(type.equals(Delivery.class) ? delivery : payload(delivery, type));
      } catch (RuntimeException unreadable) {
        delivery.park(
            "the body cannot be read as " + type.getTypeName() + ": " + unreadable.getMessage());
        return Optional.empty();
      }
    }
    return Optional.of(arguments);
  }

  private Object payload(Delivery delivery, Type type) {
    Object payload =
        type.equals(Message.class) ? delivery.toMessage() : payloads.read(delivery, type);
    if (payload == null
        || !ClassUtils.isAssignableValue(ResolvableType.forType(type).toClass(), payload)) {
      throw new IllegalArgumentException(
          "it converts to " + (payload == null ? "null" : payload.getClass().getTypeName()));
    }
    return payload;
  }

  private void invoke(Object[] arguments) throws Exception {
    try {
      method.invoke(bean, arguments);
    } catch (InvocationTargetException thrown) {
      ReflectionUtils.rethrowException(thrown.getTargetException());
    }
  }
}
