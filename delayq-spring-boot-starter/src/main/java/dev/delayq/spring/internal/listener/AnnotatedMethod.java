package dev.delayq.spring.internal.listener;

import dev.delayq.BatchHandler;
import dev.delayq.Delivery;
import dev.delayq.Handler;
import dev.delayq.spring.internal.payload.Payloads;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/** A bean's method that has an annotation, and what it must be like to serve as a handler. */
record AnnotatedMethod<A extends Annotation>(
    A annotation, Object bean, Class<?> beanClass, Method method) {

  Handler toHandler(Payloads payloads, int payloadsAllowed) {
    return handler(payloads, parameters().toList(), payloadsAllowed)::handleOne;
  }

  BatchHandler toBatchHandler(Payloads payloads) {
    Assert.state(method.getParameterCount() > 0, "with batch = true it must take a List");
    return handler(payloads, parameters().map(AnnotatedMethod::element).toList(), 1)::handleBatch;
  }

  @Override
  public String toString() {
    return "@%s on %s.%s"
        .formatted(
            annotation.annotationType().getSimpleName(), beanClass.getName(), method.getName());
  }

  private Stream<Type> parameters() {
    return Stream.of(method.getGenericParameterTypes())
        .map(type -> GenericTypeResolver.resolveType(type, beanClass));
  }

  private static Type element(Type parameter) {
    if (parameter instanceof ParameterizedType list && list.getRawType().equals(List.class)) {
      Type element = list.getActualTypeArguments()[0];
      // Kotlin's lists have a wildcard.
      return element instanceof WildcardType some ? some.getUpperBounds()[0] : element;
    }
    throw new IllegalStateException(
        "with batch = true it takes a List of payloads or of deliveries, and not a "
            + parameter.getTypeName());
  }

  private MethodHandler handler(Payloads payloads, List<Type> types, int payloadsAllowed) {
    String early = ", or its message would be acknowledged before the work is done";
    Assert.state(!KotlinDetector.isSuspendingFunction(method), "it must not suspend" + early);
    Assert.state(method.getReturnType() == void.class, "it must return void" + early);
    Assert.state(
        !AnnotatedElementUtils.hasAnnotation(method, Async.class)
            && !AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)
            && !handsOver(bean),
        "it must not be @Async" + early);
    Assert.state(
        types.stream().filter(type -> !type.equals(Delivery.class)).count() <= payloadsAllowed,
        payloadsAllowed == 0
            ? "it may take only a Delivery"
            : "it may take only one payload and a Delivery");
    return new MethodHandler(bean, invocable(), types, payloads);
  }

  /** Asks the proxies, because the application may have chosen another annotation for that. */
  private boolean handsOver(@Nullable Object proxy) {
    return proxy instanceof Advised advised
        && (handsOver(AopProxyUtils.getSingletonTarget(proxy))
            || Stream.of(advised.getAdvisors())
                .filter(advisor -> advisor.getAdvice() instanceof AsyncExecutionInterceptor)
                .anyMatch(advisor -> !(advisor instanceof PointcutAdvisor some) || applies(some)));
  }

  private boolean applies(PointcutAdvisor advisor) {
    return advisor.getPointcut().getClassFilter().matches(beanClass)
        && advisor.getPointcut().getMethodMatcher().matches(method, beanClass);
  }

  /** It is called through the bean's proxy, so that {@code @Transactional} applies. */
  private Method invocable() {
    if (AopUtils.isCglibProxy(bean) && !Modifier.isStatic(method.getModifiers())) {
      Method onProxy =
          ReflectionUtils.findMethod(bean.getClass(), method.getName(), method.getParameterTypes());
      Assert.state(
          onProxy != null && onProxy.getDeclaringClass() == bean.getClass(),
          "the bean's proxy cannot override it, so it would run with no fields set; it must not be"
              + " final or private, and in Kotlin it must be open");
    }
    Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    return invocable;
  }
}
