/** Spends its time three methods deep. */
public class Nested {
    static long inner(long x) {
        for (int i = 0; i < 2000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static long middle(long x) { return inner(x) + 1; }

    static long outer(long x) { return middle(x) + 1; }

    public static void main(String[] args) {
        long x = 1;
        for (int i = 0; i < 200_000; i++) x = outer(x);
        System.out.println("result " + x);
    }
}
