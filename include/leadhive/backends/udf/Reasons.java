package leadhive.VERSION;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;

/** The strongest contributions for and against a row, in the very JSON that sql/scoring/reasons.sql gives. */
final class Reasons {
    private static final int EACH_WAY = 3;

    /** A row with a lower sum is not explained. */
    final double lowestSum;
    private final String[] names;
    // For each node: its parent, the argument that the parent asks about, and the change in the mean leaf.
    private final int[] parents;
    private final int[] asked;
    private final double[] changes;
    private final int bits;
    private final double[] contributions;
    private final long[] sorted;
    private final long[] strongest = new long[2 * EACH_WAY];
    private final StringBuilder json = new StringBuilder();

    Reasons(DataInputStream file, int arguments) throws IOException {
        lowestSum = file.readDouble();
        names = new String[arguments];
        for (int argument = 0; argument < arguments; argument++) {
            names[argument] = Layout.text(file);
        }
        parents = new int[file.readInt()];
        asked = new int[parents.length];
        changes = new double[parents.length];
        for (int node = 0; node < parents.length; node++) {
            parents[node] = file.readInt();
            asked[node] = file.readInt();
            changes[node] = file.readDouble();
        }
        bits = 32 - Integer.numberOfLeadingZeros(arguments);
        contributions = new double[arguments];
        sorted = new long[arguments];
    }

    /** `leaves` has the node at which the row ended in each tree. The roots are the first nodes. */
    String of(int[] leaves, Arguments row) {
        Arrays.fill(contributions, 0);
        for (int leaf : leaves) {
            for (int node = leaf; node >= leaves.length; node = parents[node]) {
                contributions[asked[node]] += changes[node];
            }
        }
        int count = choose();
        json.setLength(0);
        json.append('[');
        for (int place = 0; place < count; place++) {
            long key = strongest[place];
            int argument = (int) key & (1 << bits) - 1;
            json.append(place == 0 ? "{\"feature\":" : ",{\"feature\":").append(names[argument]).append(",\"value\":");
            appendValue(row.numbers[argument], row.texts[argument]);
            json.append(",\"contribution\":").append((key >> bits + 1) / ((key >> bits & 1) == 0 ? 1e6 : -1e6)).append('}');
        }
        return json.append(']').toString();
    }

    /** Fills `strongest` with keys that sort by minus the size in millionths, a bit for "for", and the argument. */
    private int choose() {
        for (int argument = 0; argument < sorted.length; argument++) {
            double capped = Math.min(Math.max(contributions[argument], -1e9), 1e9);
            sorted[argument] = (long) Math.floor(capped * 1e6 + 0.5) << bits | argument;
        }
        Arrays.sort(sorted);
        int count = 0;
        long mask = (1L << bits) - 1;
        for (int place = 0; place < Math.min(EACH_WAY, sorted.length); place++) {
            long against = sorted[place];
            long inFavour = sorted[sorted.length - 1 - place];
            if (against < 0) {
                strongest[count++] = against >> bits << bits + 1 | against & mask;
            }
            if (inFavour > mask) {
                strongest[count++] = -(inFavour >> bits) << bits + 1 | mask + 1 | inFavour & mask;
            }
        }
        Arrays.sort(strongest, 0, count);
        return count;
    }

    private void appendValue(double number, Object text) {
        if (text != null) {
            json.append('"');
            text.toString().chars().forEach(this::appendEscaped);
            json.append('"');
        } else if (Double.isFinite(number)) {
            json.append(number);
        } else {
            json.append("null");
        }
    }

    private void appendEscaped(int character) {
        int named = "\"\\\b\f\n\r\t".indexOf(character);
        if (named >= 0) {
            json.append('\\').append("\"\\bfnrt".charAt(named));
        } else if (character < ' ') {
            json.append(String.format("\\u%04x", character));
        } else {
            json.append((char) character);
        }
    }
}
