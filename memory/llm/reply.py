# forwarding
# ruff: noqa
from memory.llm.prompting import find_object as find_object
from memory.llm.prompting import unreadable as unreadable
from memory.llm.prompting import number_in as number_in
from memory.llm.prompting import choice_in as choice_in
from memory.llm.prompting import text_in as text_in
from memory.llm.prompting import texts_in as texts_in
from memory.llm.prompting import objects_in as objects_in
