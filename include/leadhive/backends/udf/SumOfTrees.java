package leadhive.VERSION;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.io.DoubleWritable;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.DoubleObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

@Description(name = "leadhive_trees", value = "_FUNC_(url, input...) - the sum of the leaves of a compiled model")
public final class SumOfTrees extends GenericUDF {
    // A file is named by its content, so the tasks of one JVM can share what the first has read.
    private static final Map<String, SoftReference<byte[]>> FILES = new ConcurrentHashMap<>();

    private transient String url;
    private transient DoubleObjectInspector[] readers;
    private transient Configuration configuration;
    private transient Forest forest;
    private transient DoubleWritable result;

    @Override
    public void configure(MapredContext context) {
        configuration = context.getJobConf();
    }

    @Override
    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
        if (arguments.length == 0 || !(arguments[0] instanceof ConstantObjectInspector)) {
            throw new UDFArgumentException("The first argument is the address of the model, as a constant.");
        }
        url = String.valueOf(((ConstantObjectInspector) arguments[0]).getWritableConstantValue());
        readers = new DoubleObjectInspector[arguments.length - 1];
        for (int input = 0; input < readers.length; input++) {
            if (!(arguments[input + 1] instanceof DoubleObjectInspector)) {
                throw new UDFArgumentException("Argument " + (input + 2) + " must be a DOUBLE.");
            }
            readers[input] = (DoubleObjectInspector) arguments[input + 1];
        }
        forest = null;
        result = new DoubleWritable();
        return PrimitiveObjectInspectorFactory.writableDoubleObjectInspector;
    }

    @Override
    public Object evaluate(DeferredObject[] arguments) throws HiveException {
        if (forest == null) {
            forest = load();
        }
        float[] row = forest.row;
        for (int input = 0; input < row.length; input++) {
            Object value = arguments[input + 1].get();
            row[input] = value == null ? Float.NaN : (float) readers[input].get(value);
        }
        result.set(forest.sum());
        return result;
    }

    @Override
    public String getDisplayString(String[] children) {
        return getStandardDisplayString("leadhive_trees", children);
    }

    private Forest load() throws HiveException {
        try {
            Forest loaded = new Forest(new DataInputStream(new ByteArrayInputStream(content())));
            if (loaded.row.length != readers.length) {
                throw new HiveException(url + " has " + loaded.row.length + " inputs, but got " + readers.length + ".");
            }
            return loaded;
        } catch (IOException error) {
            throw new HiveException("The compiled model " + url + " cannot be read: " + error, error);
        }
    }

    private byte[] content() throws IOException {
        SoftReference<byte[]> known = FILES.get(url);
        byte[] content = known == null ? null : known.get();
        if (content == null) {
            Path path = new Path(url);
            // Spark gives a function no job's configuration.
            FileSystem storage = path.getFileSystem(configuration == null ? new Configuration() : configuration);
            content = new byte[Math.toIntExact(storage.getFileStatus(path).getLen())];
            try (DataInputStream file = storage.open(path)) {
                file.readFully(content);
            }
            FILES.put(url, new SoftReference<>(content));
        }
        return content;
    }
}
