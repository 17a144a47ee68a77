import random
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from memory.index.query import Query
from memory.text.languages import filler_among, language_of, without_accents
from memory.text.tokens import tokenize
from tests.support.noise import noise

# The forms on a line share a stem, and no two lines of a language do.
PARADIGMS = {
    "de": """
        Lieferung Lieferungen liefern liefert lieferte geliefert gelieferten
        prüfen prüfe prüfst prüft prüfte geprüft Prüfung pruefen prufen
        ausführen ausgeführt auszuführen Ausführung
        konfigurieren konfiguriert konfigurierten Konfiguration Konfigurationen
        testen teste testet getestet Test Tests
        wechseln wechsle wechselt gewechselt Wechsel
        Ergebnis Ergebnisse Ergebnissen
        Vertrag Vertrags Vertrages Verträge Verträgen
        neu neue neuer neues neuem neuen
        Gerät Geräte Geräten
        Rat
        Fehler Fehlers Fehlern
        fehlen fehlt fehlende
        deploy deployen deployt Deployment Deployments
        Token Tokens""",
    "es": """
        borrar borro borras borra borramos borran borró borraron borraba borrará borraría borrado borrando borrarlo
        escribir escribe escribimos escribió escribieron escribía escribiendo
        vender vendo vendemos vendió vendidas vendedor
        validar valida válido validación validaciones
        valor valores
        buscar busca busqué busquen
        actualizar actualice actualización
        crear crea creó creado creación
        usar usa usamos usado
        luz luces
        orden órdenes
        comando comandos
        comer
        token tokens""",
    "fr": """
        supprimer supprime supprimes supprimons supprimez suppriment supprimé supprimées supprimait supprimeront
        choisir choisis choisit choisissons choisissent choisi choisie
        attendre attend attends attendons attendu attendues
        valider validé validation validations
        modifier modifiez modifié modification modifications
        charger chargeons chargement chargé
        appeler appelle appel appels
        créer crée créé créées création
        local locale locaux locales
        réseau réseaux
        actif active actifs actives
        ancien ancienne anciennes
        fichier fichiers
        serveur serveurs
        service services
        version versions""",
    "pt": """
        apagar apago apaga apagamos apagam apagou apaguei apagaram apagava apagará apagaria apagados apagando
        escrever escreve escrevemos escreveu escreveram escrevendo
        definir define definiu definidas definição definições
        validar válido validação validações
        valor valores
        pagar pagamento pagamentos
        mensagem mensagens
        botão botões
        local locais
        variável variáveis
        perfil perfis
        tratar trata-se tratá-lo
        criar cria criou criação
        token tokens""",
    "ru": """
        задача задачи задаче задачу задачей задач задачам задачами задачах
        сервер сервера серверу сервером серверы серверов
        новый новая новое новые нового новому новым новую новых новыми
        удалить удалил удалила удалите удаляет удаляются удалён удаленные удаление удаления
        обновить обновлю обновил обновление обновлённый обновляется
        проверять проверяю проверяешь проверяем проверь проверьте
        ошибка ошибки ошибок ошибками
        миграция миграции миграций мигрировать мигрирует
        запись записи записью записей
        пакет пакета пакетов
        файл файлы файлов""",
}
FILLER = {
    "de": "Könntest du mir bitte dafür noch etwas, oder wäre das über uns? Wir müssten, wir muessten.",
    "es": "¿Podrías hacerlo tú también, por favor? Aunque ellos todavía no lo habían hecho.",
    "fr": "Qu'est-ce qu\u2019il y a là ? « J'aurais peut-être dû », s'il vous plaît. Y a-t-il quelqu'un ?",
    "pt": "Você poderia fazer isso também, por favor? Porém eles ainda não estão aqui.",
    "ru": "Пожалуйста, можешь ли ты всё-таки сделать что-нибудь из-за этого ещё раз?",
}
SENTENCES = {
    "de": ["Der Worker startet nach jedem Deploy neu", "Lieferungen prüfen, Bestellungen archivieren"],
    "es": ["Los pedidos grandes pasan por una cola aparte", "No subir claves al repositorio sin cifrar"],
    "fr": ["L'export tourne le lundi sur un autre serveur", "Ne pas pousser sur main", "Un test de la base échoue"],
    "pt": ["Os pedidos grandes passam por uma fila separada", "Não enviar chaves para o repositório"],
    "ru": ["Worker перезапускается после deploy", "Логи в Grafana"],
    "": ["Pour the todo comment into the car", "fix de locale", "José owns billing", "man die war", "数据库", ""],
}


def read(prompt, languages):
    """For each word that is not filler, its terms in English and in these languages."""
    query, others = Query(prompt), set(languages) - {"", "ru"}
    filler = set() if query.language else filler_among(query.words, others)
    forms = [query.forms_in(language) for language in others]
    return [{term, *(each.get(term, term) for each in forms)} for term in query.weights if term not in filler]


def finds(prompt, note, language):
    terms = set(tokenize(note, language))
    return [not terms.isdisjoint(word) for word in read(prompt, PARADIGMS)]


@pytest.mark.parametrize("language", PARADIGMS)
def test_forms_share_a_stem_and_other_words_do_not(language):
    lines = PARADIGMS[language].strip().splitlines()
    stems = [{form: " ".join(tokenize(form, language)) for form in line.split()} for line in lines]
    assert [forms for forms in stems if len(set(forms.values())) > 1] == []
    assert len({stem for forms in stems for stem in forms.values() if stem}) == len(lines)


@pytest.mark.parametrize("language", FILLER)
@pytest.mark.parametrize("retype", [str, str.upper, without_accents, lambda text: unicodedata.normalize("NFD", text)])
def test_filler_gives_no_term_however_it_is_typed(language, retype):
    text = retype(FILLER[language])
    assert tokenize(text + " the should", language) == []
    assert read(text, [language]) == read(text, [""]) == []


@pytest.mark.parametrize("language", SENTENCES)
def test_detection(language):
    assert {text: language_of(text) for text in SENTENCES[language]} == dict.fromkeys(SENTENCES[language], language)


def test_one_filler_word_is_enough_for_a_sentence_with_no_english_one():
    texts = ("Imprimir el recibo semanal lleva minutos", "Print the weekly el receipt slowly", "Locale el broken")
    assert list(map(language_of, texts)) == ["es", "", ""]


@pytest.mark.parametrize("language", PARADIGMS)
def test_english_terms_in_a_foreign_note_are_found(language):
    note = "Cache deployment getUserById PIO-1384 C++"
    assert finds("caching deployed getuserbyid users 1384 c++", note, language) == [True] * 6


@pytest.mark.parametrize("word", "die war man pour son car comment todo dos bin hat plus sin com ai os due".split())
def test_an_english_topic_stays_searchable_in_a_mixed_store(word):
    assert finds(word, word, "") == finds(f"what about the {word}", word, "") == [True]


def test_a_prompt_too_short_to_detect_is_read_in_the_languages_of_the_notes():
    assert finds("Verträge", "Vertrag", "de") == finds("l'erreur", "erreurs", "fr") == [True]
    assert read("warum", ["de"]) == []


def test_a_foreign_reading_never_finds_an_english_note():
    assert finds("planet", "plan", "") == [False]


def test_english_reads_no_data():
    program = (
        "import sys; from memory.index.query import Query;"
        "Query('fix login bug'); Query('why does the café page die — again?');"
        "from memory.text.languages import grammar_of; sys.exit(grammar_of.cache_info().currsize)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], env={}).returncode == 0


@pytest.mark.parametrize("language", PARADIGMS)
def test_any_text_gives_safe_terms_and_any_word_finds_itself(language):
    rng = random.Random(3)
    words = PARADIGMS[language].split()
    for _ in range(300):
        text = noise(rng)
        assert language_of(text) in SENTENCES
        for term in [*tokenize(text, language), *(term for word in read(text, [language]) for term in word)]:
            assert term and all(char.isalnum() or char in "+#" for char in term if char.isascii())
        word = (rng.choice(words)[:5] + rng.choice(words)[-4:]).lower()
        if word.isalpha():
            assert set(tokenize(word, language)) <= {term for terms in read(word, [language]) for term in terms}
