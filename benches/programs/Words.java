import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;

/** Counts and sorts words, for as many rounds as its argument says. */
public class Words {
    static int distinctWords(int seed) {
        var counts = new HashMap<String, Integer>();
        for (int i = 0; i < 20_000; i++) counts.merge("w" + (i * i % 9973 + seed), 1, Integer::sum);
        var words = new ArrayList<>(counts.keySet());
        Collections.sort(words);
        return words.size();
    }

    public static void main(String[] args) {
        long total = 0;
        for (int round = 0; round < Integer.parseInt(args[0]); round++) total += distinctWords(round);
        System.out.println("words " + total);
    }
}
