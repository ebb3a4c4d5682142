package leadhive.VERSION;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;

/** Trees as flat arrays, walked without a branch. For one thread. layout.py writes the file and describes it. */
final class Forest {
    /** The inputs that sum() reads. NaN is a missing value. */
    final float[] row;
    /** The leaf that sum() reached in each tree. */
    final int[] places;
    private final int keyBits;
    private final long[] keys;
    private final int[] roots;
    private final long[] nodes;
    private final double[] leaves;
    private final int[] treesAtLevel;
    private final int[] listInputs;
    private final int[] listMissing;
    private final BitSet[] lists;

    Forest(DataInputStream file) throws IOException {
        row = new float[file.readInt()];
        keyBits = file.readInt();
        keys = new long[1 << keyBits];
        roots = new int[file.readInt()];
        Arrays.setAll(roots, tree -> tree);
        places = new int[roots.length];
        int count = file.readInt();
        nodes = new long[Integer.highestOneBit(2 * count - 1)];
        leaves = new double[count];
        for (int node = 0; node < count; node++) {
            nodes[node] = file.readLong();
            leaves[node] = file.readDouble();
        }
        treesAtLevel = Layout.ints(file);
        listInputs = Layout.ints(file);
        listMissing = Layout.ints(file);
        lists = new BitSet[listInputs.length];
        for (int list = 0; list < lists.length; list++) {
            lists[list] = new BitSet();
            Arrays.stream(Layout.ints(file)).forEach(lists[list]::set);
        }
    }

    /** The sum of the leaves that the row reaches. */
    double sum() {
        fillKeys();
        System.arraycopy(roots, 0, places, 0, places.length);
        // A level of all trees at a time: the steps do not wait for each other, so the processor overlaps them.
        for (int trees : treesAtLevel) {
            descend(nodes, keys, 32 + keyBits, places, trees);
        }
        double sum = 0;
        for (int place : places) {
            sum += leaves[place];
        }
        return sum;
    }

    private static void descend(long[] nodes, long[] keys, int shift, int[] places, int trees) {
        for (int tree = 0; tree < trees; tree++) {
            // Both lengths are powers of two. With such a mask, the JVM drops its bounds check.
            long node = nodes[places[tree] & nodes.length - 1];
            places[tree] = (int) (node + keys[(int) node & keys.length - 1] >>> shift);
        }
    }

    private void fillKeys() {
        for (int input = 0; input < row.length; input++) {
            // Adding zero turns -0 into 0. The bits of a negative float count backwards.
            int bits = Float.floatToRawIntBits(row[input] + 0f);
            int key = bits ^ (bits >> 31 | Integer.MIN_VALUE);
            int ifMissing = 0x7f800000 - (bits & Integer.MAX_VALUE) >> 31;
            keys[2 * input] = Integer.toUnsignedLong(key & ~ifMissing) << keyBits;
            keys[2 * input + 1] = Integer.toUnsignedLong(key | ifMissing) << keyBits;
        }
        for (int list = 0; list < lists.length; list++) {
            float code = row[listInputs[list]];
            boolean listed = code >= 0 && lists[list].get((int) code);
            keys[2 * row.length + list] = (Float.isNaN(code) ? listMissing[list] : listed ? 1L : 0L) << keyBits;
        }
    }
}
