package dev.delayq.inspect.doctor;

import java.util.List;

/**
 * The doctor's result.
 *
 * @param queues how many it examined
 * @param findings the errors, then the warnings
 * @param notes what a sound system has too
 * @param unchecked what could not be checked, and why
 */
public record DoctorReport(
    String name, int queues, List<Finding> findings, List<Finding> notes, List<String> unchecked) {}
