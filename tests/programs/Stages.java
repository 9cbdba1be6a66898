import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends 75 % of its time under first() and 25 % under second(). */
public class Stages {
    static double sum;

    static double spin(int count) {
        double roots = 0;
        for (int i = 0; i < count; i++) roots += Math.sqrt(i);
        return roots;
    }

    static double first() {
        return spin(3000) + 1;
    }

    static double second() {
        return spin(1000) + 2;
    }

    static void round() {
        for (int i = 0; i < 100; i++) sum += first() + second();
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        while (threads.getCurrentThreadCpuTime() < 600_000_000) round();
    }
}
