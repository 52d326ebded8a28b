/** Spends its time in a loop with too few rounds for a JVM to compile it by default. */
public class ShortLoop {
    static long slowRound(long x) {
        for (int i = 0; i < 20_000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static long fewRounds(long x) {
        for (int i = 0; i < 20_000; i++) x = slowRound(x);
        return x;
    }

    public static void main(String[] args) {
        System.out.println("result " + fewRounds(1));
    }
}
