import java.lang.management.ManagementFactory;

/** Prints the CPU time of a method that computes, and of one that spends it in the JVM's stubs. */
public class Phases {
    static long compute(long x) {
        for (int i = 0; i < 1_000_000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static long copy(long x) {
        String text = "";
        for (int i = 0; i < 2_000; i++) text += x + i;
        return text.length();
    }

    static void time(String name, java.util.function.LongUnaryOperator method) {
        var clock = ManagementFactory.getThreadMXBean();
        long start = clock.getCurrentThreadCpuTime(), x = 1;
        while (clock.getCurrentThreadCpuTime() - start < 1_000_000_000) x = method.applyAsLong(x);
        System.out.println(name + " " + (clock.getCurrentThreadCpuTime() - start));
    }

    public static void main(String[] args) {
        time("compute", Phases::compute);
        time("copy", Phases::copy);
    }
}
