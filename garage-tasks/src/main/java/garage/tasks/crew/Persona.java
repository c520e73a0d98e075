package garage.tasks.crew;

import garage.core.agent.Duty;
import garage.core.tool.Toolbox;
import java.util.function.UnaryOperator;

/**
 * Makes a turn a named agent's.
 *
 * @param more what it is told after who it is
 */
record Persona(NamedAgent agent, String more, UnaryOperator<Toolbox> equip) implements Duty {
    @Override
    public Toolbox tools(Toolbox usual) {
        return equip.apply(Cards.addedTo(usual));
    }

    @Override
    public String context() {
        return "\n\n# Who you are\nYou are " + agent.name() + (agent.title() == null ? "" : ", " + agent.title())
                + ".\n" + agent.description() + (agent.purpose() == null ? "" : "\nYour purpose: " + agent.purpose())
                + more;
    }

    Persona with(MemoryTools memory, boolean mayWrite) {
        return new Persona(
                agent,
                more + memory.context(),
                tools -> mayWrite ? memory.writing(equip.apply(tools)) : memory.reading(equip.apply(tools)));
    }

    static Persona of(NamedAgent agent) {
        return new Persona(agent, "", tools -> tools);
    }
}
