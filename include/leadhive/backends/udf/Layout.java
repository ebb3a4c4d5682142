package leadhive.VERSION;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Reads the arrays of layout.py's file. */
final class Layout {
    static int[] ints(DataInputStream file) throws IOException {
        int[] values = new int[file.readInt()];
        for (int at = 0; at < values.length; at++) {
            values[at] = file.readInt();
        }
        return values;
    }

    static float[] floats(DataInputStream file) throws IOException {
        float[] values = new float[file.readInt()];
        for (int at = 0; at < values.length; at++) {
            values[at] = file.readFloat();
        }
        return values;
    }

    static double[] doubles(DataInputStream file) throws IOException {
        double[] values = new double[file.readInt()];
        for (int at = 0; at < values.length; at++) {
            values[at] = file.readDouble();
        }
        return values;
    }

    static String text(DataInputStream file) throws IOException {
        byte[] bytes = new byte[file.readInt()];
        file.readFully(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
