<?xml version='1.0' encoding='utf-8'?>
<!-- A comment -->
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="open">Open the <b>new</b>
        file</string>
    <string name="app" translatable="false">File List</string>
    <string name="fail">Can\'t open the file\nTry again</string>
    <string name="del">Delete <xliff:g id="n">%1$s</xliff:g> &amp; go?</string>
    <string name="ref">@string/open</string>
    <string name="spaced">"It's  here "</string>
    <string name="html"><![CDATA[Read <a href=\"x\">this</a>]]></string>
    <string name="none"></string>
    <plurals name="files"><item quantity="one">One file</item></plurals>
    <string-array name="sizes"><item>Small</item><item>Large</item></string-array>
</resources>
