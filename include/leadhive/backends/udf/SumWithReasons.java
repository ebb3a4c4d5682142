package leadhive.VERSION;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.io.Text;

@Description(name = "leadhive_reasons", value = "_FUNC_(url, input...) - a compiled model's total, and its reasons")
public final class SumWithReasons extends SumOfTrees {
    private transient Reasons reasons;
    private transient Object[] fields;
    private transient Text text;

    @Override
    public ObjectInspector initialize(ObjectInspector[] call) throws UDFArgumentException {
        fields = new Object[2];
        text = new Text();
        return ObjectInspectorFactory.getStandardStructObjectInspector(
            Arrays.asList("total", "reasons"),
            Arrays.asList(super.initialize(call), PrimitiveObjectInspectorFactory.writableStringObjectInspector));
    }

    @Override
    public Object evaluate(DeferredObject[] call) throws HiveException {
        fields[0] = super.evaluate(call);
        fields[1] = null;
        if (total.get() >= reasons.lowestSum) {
            text.set(reasons.of(forest.places, arguments));
            fields[1] = text;
        }
        return fields;
    }

    @Override
    void read(DataInputStream file) throws IOException {
        super.read(file);
        reasons = new Reasons(file, arguments.count);
    }
}
