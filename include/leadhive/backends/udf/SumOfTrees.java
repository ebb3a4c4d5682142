package leadhive.VERSION;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Arrays;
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
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

@Description(name = "leadhive_trees", value = "_FUNC_(url, input...) - the sum of the leaves of a compiled model")
public class SumOfTrees extends GenericUDF {
    // A file is named by its content, so the tasks of one JVM can share what the first has read.
    private static final Map<String, SoftReference<byte[]>> FILES = new ConcurrentHashMap<>();
    // Loaded at once: Hive may go on using this class after it has closed the jar along with an earlier session.
    private static final Class<?>[] PARTS = {Arguments.class, Forest.class, Layout.class, Reasons.class};

    transient Forest forest;
    transient Arguments arguments;
    transient DoubleWritable total;
    private transient String url;
    private transient ObjectInspector[] readers;
    private transient Configuration configuration;

    @Override
    public void configure(MapredContext context) {
        configuration = context.getJobConf();
    }

    @Override
    public ObjectInspector initialize(ObjectInspector[] call) throws UDFArgumentException {
        if (call.length == 0 || !(call[0] instanceof ConstantObjectInspector)) {
            throw new UDFArgumentException("The first argument is the address of the model, as a constant.");
        }
        url = String.valueOf(((ConstantObjectInspector) call[0]).getWritableConstantValue());
        readers = Arrays.copyOfRange(call, 1, call.length);
        forest = null;
        total = new DoubleWritable();
        return PrimitiveObjectInspectorFactory.writableDoubleObjectInspector;
    }

    @Override
    public Object evaluate(DeferredObject[] call) throws HiveException {
        if (forest == null) {
            try {
                read(new DataInputStream(new ByteArrayInputStream(content())));
            } catch (IOException error) {
                throw new HiveException("The compiled model " + url + " cannot be read: " + error, error);
            }
        }
        arguments.read(call, forest.row);
        total.set(forest.sum());
        return total;
    }

    @Override
    public String getDisplayString(String[] children) {
        return getStandardDisplayString("leadhive_trees", children);
    }

    void read(DataInputStream file) throws IOException {
        arguments = new Arguments(file, readers);
        forest = new Forest(file);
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
