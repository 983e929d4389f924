import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints what VisualVM's heap library makes of a dump, and of the classes named after it. */
public class HeapReport {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (int i = 1; i < args.length; i++) {
            JavaClass c = heap.getJavaClassByName(args[i]);
            Instance greatest = null;
            for (Object each : c.getInstances()) {
                Instance instance = (Instance) each;
                if (greatest == null || instance.getRetainedSize() > greatest.getRetainedSize()) greatest = instance;
            }
            System.out.printf("%s instances=%d retained=%d path=%s%n", args[i], c.getInstancesCount(), greatest.getRetainedSize(), path(heap, greatest));
            for (Object each : greatest.getFieldValues()) {
                FieldValue value = (FieldValue) each;
                System.out.printf("%s.%s=%s%n", args[i], value.getField().getName(), value.getValue());
            }
        }
        for (Object each : heap.getGCRoots()) {
            if (each instanceof JavaFrameGCRoot root) {
                System.out.printf("local %s in %s%n", root.getInstance().getJavaClass().getName(), root.getThreadGCRoot().getStackTrace()[root.getFrameNumber()]);
            }
        }
    }

    static String path(Heap heap, Instance instance) {
        if (instance == null) return "none";
        String name = instance.getJavaClass().getName();
        if (!instance.isGCRoot()) return name + "<" + path(heap, instance.getNearestGCRootPointer());
        return name + "<" + ((GCRoot) heap.getGCRoots(instance).iterator().next()).getKind();
    }
}
