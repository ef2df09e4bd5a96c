package dev.delayq.spring.internal.listener;

import java.lang.annotation.Annotation;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Finds the beans that have listeners or jobs. It sees each bean before a proxy can hide them. */
public final class ListeningBeans implements BeanPostProcessor {
  private static final Set<String> WEB_SCOPES = Set.of("request", "session", "websocket");

  private final ConfigurableListableBeanFactory beans;
  private final ListeningClasses listening;
  private final Map<String, Class<?>> classes = new ConcurrentHashMap<>();
  private volatile boolean complete;

  public ListeningBeans(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.listening = new ListeningClasses(beans.getBeanClassLoader());
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    // Also told of objects that are only autowired, such as a test.
    if (beans.containsLocalBean(name)) {
      note(
          ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name,
          AopUtils.getTargetClass(bean));
    }
    return bean;
  }

  /** A factory bean's product comes only here. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return postProcessBeforeInitialization(bean, name);
  }

  /** Returns them by name, having created those that are lazy. */
  Map<String, Object> createAll() {
    LazyBeans lazy = new LazyBeans(beans, listening);
    List<String> names = new ArrayList<>(List.of(beans.getBeanNamesForType(Object.class)));
    names.removeIf(ScopedProxyUtils::isScopedTarget);
    Map<String, Object> found = new LinkedHashMap<>();
    for (String name : names) {
      Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null) {
        note(name, type);
      }
      if (classes.containsKey(name) || lazy.mayListen(name, type == null ? Object.class : type)) {
        found.put(name, beans.getBean(name));
      }
    }
    // Those may have brought others with them.
    classes.keySet().forEach(name -> found.computeIfAbsent(name, beans::getBean));
    complete = true;
    found.keySet().retainAll(classes.keySet());
    found.keySet().forEach(this::checkScope);
    return found;
  }

  <A extends Annotation> List<AnnotatedMethod<A>> methods(
      Map<String, Object> found, Class<A> type) {
    List<AnnotatedMethod<A>> methods = new ArrayList<>();
    found.forEach(
        (name, bean) -> {
          Class<?> beanClass = classes.getOrDefault(name, bean.getClass());
          ListeningClasses.methods(beanClass, type)
              .forEach(
                  (method, annotation) ->
                      methods.add(new AnnotatedMethod<>(annotation, bean, beanClass, method)));
        });
    return methods;
  }

  private void note(String name, Class<?> type) {
    Class<?> beanClass = ClassUtils.getUserClass(type);
    if (listening.includes(beanClass)) {
      Assert.state(
          !complete || classes.containsKey(name),
          () ->
              "the bean \"%s\" has a @DelayListener or @Recurring method that could not be seen at the start; declare it as a %s, or make it @Lazy(false)"
                  .formatted(name, beanClass.getName()));
      // A @Bean method's type may have some of the methods, and the bean's class more.
      classes.merge(
          name,
          beanClass,
          (known, now) -> known.isAssignableFrom(now) && !Proxy.isProxyClass(now) ? now : known);
    }
  }

  private void checkScope(String name) {
    String target = ScopedProxyUtils.getTargetBeanName(name);
    if (beans.containsBeanDefinition(target)) {
      String scope = String.valueOf(beans.getBeanDefinition(target).getScope());
      Assert.state(
          !WEB_SCOPES.contains(scope),
          () ->
              "the bean \"%s\" has a @DelayListener or @Recurring method and the scope \"%s\"; a handler runs outside that scope"
                  .formatted(name, scope));
    }
  }
}
