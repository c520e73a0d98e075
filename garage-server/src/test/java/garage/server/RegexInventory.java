package garage.server;

import com.tngtech.archunit.core.domain.JavaClass;
import garage.server.RegexCostProbe.Mode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds every use of {@code java.util.regex} in compiled classes, including those through {@link String}'s methods. */
final class RegexInventory {
    private static final Set<String> STRING_METHODS =
            Set.of("matches", "replaceAll", "replaceFirst", "split", "splitWithDelimiters");
    private static final Set<String> ANCHORED_METHODS = Set.of("matches", "lookingAt", "asMatchPredicate");

    record Use(String location, Pattern pattern, Mode mode) {}

    private final List<Use> uses = new ArrayList<>();
    private final Set<String> dynamicLocations = new HashSet<>();
    private final Set<String> searchedFields = new HashSet<>();
    private final Set<String> anchoredFields = new HashSet<>();

    RegexInventory(Collection<JavaClass> classes) {
        classes.forEach(type -> scanMethods(type, parseClass(type)));
        classes.forEach(this::addStaticFields);
    }

    /** The constant patterns. */
    List<Use> getUses() {
        return uses;
    }

    /** The classes that build a pattern at run time. */
    Set<String> getDynamicLocations() {
        return dynamicLocations;
    }

    private static ClassModel parseClass(JavaClass type) {
        try (var in =
                RegexInventory.class.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return ClassFile.of().parse(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void scanMethods(JavaClass type, ClassModel model) {
        for (var method : model.methods()) {
            var code = method.code().stream()
                    .flatMap(body -> body.elementStream())
                    .filter(Instruction.class::isInstance)
                    .map(Instruction.class::cast)
                    .toList();
            for (int index = 0; index < code.size(); index++) {
                switch (code.get(index)) {
                    case FieldInstruction field
                    when field.opcode() == Opcode.GETSTATIC && field.type().equalsString("Ljava/util/regex/Pattern;") ->
                        (findMode(code, index) == Mode.ANCHORED ? anchoredFields : searchedFields)
                                .add(field.owner().asInternalName().replace('/', '.') + "." + field.name());
                    case InvokeInstruction call when takesRegex(call) -> addCall(type, code, index, call);
                    default -> {}
                }
            }
        }
    }

    private static boolean takesRegex(InvokeInstruction call) {
        String name = call.name().stringValue();
        return switch (call.owner().asInternalName()) {
            case "java/lang/String" -> STRING_METHODS.contains(name);
            case "java/util/regex/Pattern" -> name.equals("compile") || name.equals("matches");
            default -> false;
        };
    }

    private void addCall(JavaClass type, List<Instruction> code, int index, InvokeInstruction call) {
        boolean isCompile = call.name().equalsString("compile");
        if (isCompile && code.get(index + 1).opcode() == Opcode.PUTSTATIC) {
            return; // addStaticFields reads the field's value.
        }
        int argumentCount = call.typeSymbol().parameterCount();
        var previous = code.get(index - 1);
        boolean isSecondArgumentSimple = previous instanceof ConstantInstruction
                || previous instanceof LoadInstruction
                || previous.opcode() == Opcode.GETSTATIC;
        if ((argumentCount == 1 || isSecondArgumentSimple)
                && getConstant(code.get(index - argumentCount)).orElse(null) instanceof String regex) {
            int flags = isCompile && getConstant(previous).orElse(null) instanceof Integer value ? value : 0;
            var mode = isCompile
                    ? findMode(code, index)
                    : call.name().equalsString("matches") ? Mode.ANCHORED : Mode.SEARCH;
            uses.add(new Use(type.getName(), Pattern.compile(regex, flags), mode));
        } else {
            dynamicLocations.add(type.getName());
        }
    }

    private static Optional<Object> getConstant(Instruction instruction) {
        return instruction instanceof ConstantInstruction constant
                ? Optional.of(constant.constantValue())
                : Optional.empty();
    }

    /** Decides by the next regex method that is called. An unknown use counts as a search, which costs more. */
    private static Mode findMode(List<Instruction> code, int index) {
        return code.subList(index + 1, code.size()).stream()
                .filter(instruction -> instruction instanceof InvokeInstruction call
                        && call.owner().asInternalName().startsWith("java/util/regex/"))
                .map(instruction -> ((InvokeInstruction) instruction).name().stringValue())
                .filter(name -> !name.equals("matcher") && !name.equals("region"))
                .findFirst()
                .filter(ANCHORED_METHODS::contains)
                .map(_ -> Mode.ANCHORED)
                .orElse(Mode.SEARCH);
    }

    private void addStaticFields(JavaClass type) {
        for (var javaField : type.getFields()) {
            if (javaField.getRawType().isEquivalentTo(Pattern.class)
                    && Modifier.isStatic(javaField.reflect().getModifiers())) {
                String name = type.getName() + "." + javaField.getName();
                var field = javaField.reflect();
                field.setAccessible(true);
                try {
                    boolean isAnchored = anchoredFields.contains(name) && !searchedFields.contains(name);
                    uses.add(new Use(name, (Pattern) field.get(null), isAnchored ? Mode.ANCHORED : Mode.SEARCH));
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
    }
}
